"""The perceptron and its single-neuron relatives."""
