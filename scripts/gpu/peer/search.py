"""Batched beam search on the device, by onmt's rules with -length_penalty average."""

import torch
from torch import Tensor

from gpu.peer.batch import BOS, EOS, PAD, Source
from gpu.peer.models import Model

STEPS_BETWEEN_READS = 4  # Asking whether every sentence is done makes the host wait.


class BeamSearch:
    def __init__(self, model: Model, source: Source, beam_size: int, max_length: int) -> None:
        batch, device = len(source.lengths), source.words.device
        self.model = model
        self.beam_size = beam_size
        self.limits = (4 * source.lengths + 10).clamp(max=max_length).to(device).unsqueeze(1)
        self.first_rows = beam_size * torch.arange(batch, device=device).unsqueeze(1)
        self.state = model.encode(source)
        self.state.select(torch.arange(batch * beam_size, device=device) // beam_size)

        # [batch, beam]. A beam without a live hypothesis has a log-probability of -inf.
        self.words = torch.full((batch, beam_size), BOS, device=device)
        self.log_probs = torch.full((batch, beam_size), -torch.inf, device=device)
        self.log_probs[:, 0] = 0
        self.best_score = torch.full((batch, 1), -torch.inf, device=device)
        self.history: list[tuple[Tensor, Tensor, Tensor]] = []  # Words, parents and end scores.

    def run(self) -> list[list[int]]:
        while not self.log_probs.isinf().all():
            for _ in range(STEPS_BETWEEN_READS):
                self._advance()
        return self._trace_back()

    def _predict(self) -> Tensor:
        """[batch, beam, vocabulary]"""
        logits = self.model.next_logits(self.words.flatten(), self.state)  # type: ignore[arg-type]
        log_probs = logits.log_softmax(dim=1, dtype=torch.float)
        for banned in [PAD, BOS] if self.history else [PAD, BOS, EOS]:
            log_probs[:, banned] = -torch.inf
        return log_probs.view(*self.words.shape, -1)

    def _advance(self) -> None:
        length = len(self.history) + 1
        candidates = self._predict() + self.log_probs.unsqueeze(2)
        log_probs, indices = candidates.flatten(1).topk(self.beam_size)
        parents, self.words = indices // candidates.shape[2], indices % candidates.shape[2]
        self.state.select((self.first_rows + parents).flatten())

        continues = (self.words != EOS) & (self.limits > length)
        end_scores = (log_probs / length).masked_fill(continues, -torch.inf)
        self.history.append((self.words, parents, end_scores))
        self.best_score = self.best_score.maximum(end_scores.amax(dim=1, keepdim=True))
        live = log_probs.where(continues, -torch.inf)
        is_done = self.best_score >= live.amax(dim=1, keepdim=True) / length
        self.log_probs = live.masked_fill(is_done, -torch.inf)

    def _trace_back(self) -> list[list[int]]:
        words, parents, scores = (torch.stack(p, dim=1) for p in zip(*self.history, strict=True))
        ends = scores.flatten(1).argmax(dim=1).tolist()
        translations = []
        for end, step_words, step_parents in zip(
            ends, words.tolist(), parents.tolist(), strict=True
        ):
            last_step, beam = divmod(end, self.beam_size)
            backwards = []
            for step in range(last_step, -1, -1):
                backwards.append(step_words[step][beam])
                beam = step_parents[step][beam]
            translations.append([word for word in reversed(backwards) if word != EOS])
        return translations
