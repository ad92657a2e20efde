"""Trains a small model for a few GRPO steps on the CPU, with a live server as its reward.

evaluator serve &
pip install trl
python examples/grpo.py
"""

import sys

from datasets import Dataset
from evaluator_client import Client
from evaluator_client.training import dataset, reward_function
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def main(address: str = "127.0.0.1:50051") -> None:
    with Client(address) as client:
        rows = dataset(client, "starter", edit_format="whole", languages=["python"])
        end = AutoTokenizer.from_pretrained(MODEL).eos_token_id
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
        reward = reward_function(client, partial=True, eos_token_ids=[end])
        trainer = GRPOTrainer(MODEL, reward, settings, train_dataset=Dataset.from_list(rows))
        trainer.train()


if __name__ == "__main__":
    main(*sys.argv[1:])
