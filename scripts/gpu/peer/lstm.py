"""Times nn.LSTM, forward and backward, as tests/tools/lstm_speed.cpp times ours."""

import torch

from gpu.peer.job import Job, report

ROUNDS = 5


def main() -> None:
    job = Job()
    layer = torch.nn.LSTM(job["units"], job["units"]).to(job.device)
    shape = job["steps"], job["batch"], job["units"]
    inputs = torch.empty(shape, device=job.device).uniform_(-1, 1).requires_grad_()
    output_grad = torch.empty(shape, device=job.device).uniform_(-1, 1)

    def run_passes() -> None:
        for _ in range(job["passes"]):
            torch.autograd.grad(layer(inputs)[0], [inputs, *layer.parameters()], output_grad)

    run_passes()  # Warms up.
    report(job.seconds_of(run_passes) / job["passes"] for _ in range(ROUNDS))


main()
