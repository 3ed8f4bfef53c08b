"""CoreNLP's released systems: its mention rules, its sieve and its neural resolver."""
