"""Train an experiment: python train.py biaffine_conll"""

from tfmd.cli import run_script

if __name__ == "__main__":
    run_script("train")
