"""translate PRECISION FLAGS...: times OpenNMT-py's onmt_translate, without loading."""

import sys
import time

import torch
from onmt.bin import translate
from onmt.inference_engine import InferenceEnginePY


class TimedEngine(InferenceEnginePY):  # type: ignore[misc]
    def _translate(self, infer_iter: object) -> object:
        start = time.perf_counter()
        result = super()._translate(infer_iter)
        print(f"Translation took {time.perf_counter() - start:.6f} s")
        return result


translate.InferenceEnginePY = TimedEngine
with torch.autocast("cpu", torch.bfloat16, enabled=sys.argv.pop(1) == "bf16"):
    translate.main()
