"""Models that OpenNMT-py and transformers train, to check `onmt-model import` against."""
