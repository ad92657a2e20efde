"""Trains a small model for a few GRPO steps on the CPU, with a live server as its reward.

evaluator serve &
pip install trl
python examples/grpo.py [ADDRESS [EDIT_FORMAT]]
"""

import sys
from typing import Any

from datasets import Dataset
from evaluator_client import Client
from evaluator_client.training import dataset, reward_function
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, chat_template_utils

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tokenizer_with(tools: list[dict[str, Any]]) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    if tools:
        # This model's own template shows no tools, and its tokenizer parses no calls.
        tokenizer.chat_template = chat_template_utils.qwen2_5_chat_template
        chat_template_utils.add_response_schema(tokenizer)
        # The trainer's `tools` are functions that it runs itself, so ours go into the template.
        tokenizer.chat_template = f"{{% set tools = {tools!r} %}}{tokenizer.chat_template}"
    return tokenizer


def main(address: str = "127.0.0.1:50051", edit_format: str = "whole") -> None:
    with Client(address) as client:
        rows = dataset(client, "starter", edit_format, languages=["python"])
        tokenizer = tokenizer_with(rows[0]["tools"])
        settings = GRPOConfig(
            max_steps=3,
            num_generations=4,
            per_device_train_batch_size=4,
            max_completion_length=96,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            use_cpu=True,
            bf16=False,
        )
        reward = reward_function(client, partial=True, eos_token_ids=[tokenizer.eos_token_id])
        trainer = GRPOTrainer(
            MODEL,
            reward,
            settings,
            train_dataset=Dataset.from_list(rows),
            processing_class=tokenizer,
        )
        trainer.train()


if __name__ == "__main__":
    main(*sys.argv[1:])
