"""Score a trained model: python evaluate.py biaffine_conll --mode high_recall"""

from tfmd.cli import run_script

if __name__ == "__main__":
    run_script("evaluate")
