"""What a user can switch on to make a PyTorch trainer faster on a CPU, in a few lines."""

from types import ModuleType

import torch


def fuse_optimizers(optimizers: ModuleType) -> None:
    """`optimizers` is OpenNMT-py's or Eole's module of that name. Neither has such an option."""
    build = optimizers.build_torch_optimizer

    def build_fused(*arguments: object) -> torch.optim.Optimizer:
        optimizer = build(*arguments)
        for group in optimizer.param_groups:
            if "fused" in group:
                group.update(fused=True, foreach=False)
        return optimizer

    vars(optimizers)["build_torch_optimizer"] = build_fused


def speed_up_opennmt(precision: str) -> None:
    from onmt.utils import optimizers

    torch.set_flush_denormal(True)
    fuse_optimizers(optimizers)
    # Its trainer asks for autocast only on GPUs.
    torch.cuda.amp.autocast = lambda enabled: torch.autocast(
        "cpu", torch.bfloat16, enabled=precision == "bf16"
    )


def speed_up_eole() -> None:
    from eole.utils import optimizers

    torch.set_flush_denormal(True)
    fuse_optimizers(optimizers)
    optimizers.GradScaler = lambda device: None  # bf16 needs no loss scaling.


def eole_precision(precision: str) -> dict[str, object]:
    """With `pure bf16`, the weights are in bf16 too."""
    return {"compute_dtype": precision.removeprefix("pure "), "use_amp": precision != "pure bf16"}
