"""What both training stages have in common."""

from typing import Any

import torch

from ..scripted import Json
from .run import Run


def arguments(run: Run, stage: str) -> Json:
    has_bfloat16 = torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()
    return {
        "output_dir": str(run.out / stage),
        "seed": run.seed,
        "bf16": has_bfloat16,
        "use_cpu": not torch.cuda.is_available(),
        "report_to": "none",
        "disable_tqdm": True,
    }


def train(run: Run, stage: str, trainer: Any) -> None:
    saved = run.checkpoints(stage)
    trainer.train(resume_from_checkpoint=str(saved[-1]) if saved else None)
