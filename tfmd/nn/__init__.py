"""Networks and their training: the only package that imports TensorFlow."""

from tfmd.nn.startup import start_tensorflow

start_tensorflow()
