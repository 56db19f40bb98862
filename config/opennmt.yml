# OpenNMT's defaults: two LSTM layers of 500, and SGD for 13 epochs. For its word-level models,
# prepare the data with: -subword none -seq_length 50

encoder_type: rnn
decoder_type: rnn
rnn_type: LSTM
layers: 2
rnn_size: 500
src_word_vec_size: 500
tgt_word_vec_size: 500
global_attention: general
input_feed: true
param_init: 0.1

dropout: 0.3

optim: sgd
max_grad_norm: 5
decay_method: default
learning_rate_decay: 0.7
start_decay_at: 9
max_batch_size: 160
max_tokens: 1800

beam_size: 5
