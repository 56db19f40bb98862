# The big size of Vaswani et al. (2017), with pre-norm layers. Divide accum_count by your GPUs.
# It was made for 32,000 subwords that both languages share.

encoder_type: transformer
decoder_type: transformer
layers: 6
rnn_size: 1024
word_vec_size: 1024
heads: 16
transformer_ff: 4096
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0.3
dropout_input: true
attention_dropout: 0.1
label_smoothing: 0.1

optim: adam
adam_beta2: 0.98
learning_rate: 0.0005
warmup_steps: 4000
decay_method: inverse_sqrt
train_steps: 300000
valid_steps: 5000
max_batch_size: 1000
max_tokens: 4096
accum_count: 8
keep_checkpoint: 5

beam_size: 4
length_norm: 0.6
