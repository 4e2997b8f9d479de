from .classifier import TsetlinClassifier as TsetlinClassifier
