"""Cache contextual embeddings: python cache_elmo.py train.jsonlines dev.jsonlines"""

from tfmd.cli import run_script

if __name__ == "__main__":
    run_script("cache")
