# Parts of speech, or other tags of single words, from about ten thousand sentences.
# Prepare a CoNLL-U file with no options; for other columns, see docs/tagging.md.

model_type: seqtagger
encoder_type: dbrnn
brnn_merge: concat
layers: 2
rnn_size: 256
word_vec_size: 64
char_size: 128

dropout: 0.3
dropout_input: true
dropout_words: 0.15

optim: adam
learning_rate: 0.005
adam_beta2: 0.98
warmup_steps: 100
decay_method: linear
end_epoch: 6
max_batch_size: 32
max_tokens: 600
validation_metric: accuracy
save_every_epochs: 0
