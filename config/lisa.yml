# LISA: parts of speech, predicates, trees and semantic roles, from about ten thousand sentences.
# Prepare the data with: -format lisa -src_words_min_frequency 2

model_type: lisa
encoder_type: transformer
layers: 6
tag_layer: 2
parse_layer: 4
rnn_size: 192
word_vec_size: 96
char_size: 96
embedding_scale: 4
heads: 6
transformer_ff: 384
scorer_size: 192
position_encoding: rotary
param_init: 0

dropout: 0.2
dropout_input: true
dropout_words: 0.15
attention_dropout: 0.1
label_smoothing: 0.05
tree_noise: 0.1

optim: nadam
lazy_embeddings: true
learning_rate: 0.003
adam_beta2: 0.98
warmup_steps: 400
decay_method: linear
end_epoch: 100
max_batch_size: 128
max_tokens: 6000
validation_metric: f1
save_every_epochs: 0
