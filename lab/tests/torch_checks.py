"""Checks that need PyTorch. `test_training_for_real.py` runs each by name, in the training environment."""

import sys
import tempfile
from pathlib import Path
from random import Random

import torch
from alcove_lab.bench.calls import Call
from alcove_lab.training import config, decoding, rft, rl, weights
from alcove_lab.training.episode import Episode, read_episodes
from alcove_lab.training.rows import rows
from alcove_lab.training.run import Run
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from trl import GRPOConfig, SFTConfig

SMOKE = config.load("smoke")


def logprobs(model, prompt, ids):
    logits = model(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(ids)), ids]


def a_batch_is_sampled_as_each_prompt_alone_would_be():
    model = weights.base(SMOKE.model, "float32").eval()
    model.set_attn_implementation(decoding.ATTENTION)
    prompts = [[1, 504, 2365], [1, 504, 2365], [1, 504, 900, 901, 902, 903], [1, 504, 77]]
    sequels = [decoding.Sequel(prompt, 1, 3 + 2 * n) for n, prompt in enumerate(prompts)]
    decoding.generate(model, sequels, -1)
    model.set_attn_implementation("sdpa")
    for sequel in sequels:
        assert len(sequel.ids) == sequel.most
        torch.testing.assert_close(
            logprobs(model, sequel.prompt, sequel.ids), torch.tensor(sequel.logprobs), atol=1e-3, rtol=0
        )


def grpo_steps_along_the_model_s_own_tokens_by_their_weights():
    def call(prompt, output):
        return Call(0, [], prompt_ids=prompt, output_ids=output, logprobs=[0.0] * len(output))

    good = Episode("a", "a", 0, 1, [call([1, 50], [60, 61]), call([1, 50, 60, 61, 70, 71], [62])])
    compacted = Episode("a", "a", 1, 0, [call([1, 50], [80]), call([1, 90], [81, 82])])
    batch = rl.batch([[good, compacted]], 0, Random(0))
    assert batch["env_mask"] == [[1, 1, 0, 0, 1], [2, 2]]

    model = get_peft_model(weights.base(SMOKE.model, "float32"), LoraConfig(r=2, target_modules=["v_proj"]))
    own = logprobs(model, [1, 50], [60, 61, 70, 71, 62])[[0, 1, 4]].sum() - 2 * logprobs(model, [1, 90], [81, 82]).sum()
    learning = [parameter for name, parameter in model.named_parameters() if "lora_B" in name]
    uphill = torch.cat([gradient.flatten() for gradient in torch.autograd.grad(own, learning)])

    plain = {"max_steps": 1, "per_device_train_batch_size": 1, "optim": "sgd", "learning_rate": 1, "bf16": False}
    rules = SMOKE.rl.model_copy(update={"groups": 1, "rollouts": 2, "trainer": plain})
    with tempfile.TemporaryDirectory() as out:
        rl.make_trainer(Run(SMOKE.model_copy(update={"rl": rules}), 1, Path(out)), model, lambda *_: batch).train()
    moved = torch.cat([parameter.detach().flatten() for parameter in learning])
    assert torch.cosine_similarity(moved, uphill, 0) > 0.999


def the_libraries_know_every_preset_s_settings():
    for preset in ("cpu", "gpu", "cluster"):
        settings = config.load(preset)
        assert LoraConfig(**settings.rft.lora).r
        assert SFTConfig(use_cpu=True, bf16=False, **settings.rft.trainer).learning_rate
        assert GRPOConfig(use_cpu=True, bf16=False, steps_per_generation=8, **settings.rl.trainer).max_steps


def a_run_recorded_real_tokens_and_changed_the_weights_twice(out):
    run = Run.open(Path(out))
    tokenizer = weights.tokenizer(SMOKE.model)
    for episode in read_episodes(run.out / "rollouts.jsonl"):
        first = episode.calls[0]
        assert tokenizer.decode(first.output_ids, skip_special_tokens=True) == first.text
        bare = tokenizer.apply_chat_template(first.messages, add_generation_prompt=True, return_dict=False)
        assert rows(episode.calls, rft.example_ids(tokenizer, episode.family))[0].prompt_ids == bare
    tuned, reinforced = (load_file(run.checkpoints(stage)[-1] / "adapter_model.safetensors") for stage in ("rft", "rl"))
    assert all(tuned[name].any() and not tuned[name].equal(reinforced[name]) for name in tuned)


globals()[sys.argv[1]](*sys.argv[2:])
