# A Transformer for a GPU, and some hundreds of thousands of sentence pairs or more. Its decoder is
# shallow, so it translates quickly.

encoder_type: transformer
decoder_type: transformer
enc_layers: 6
dec_layers: 2
rnn_size: 384
word_vec_size: 384
heads: 6
transformer_ff: 1536
position_encoding: rotary
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0.1
dropout_input: true
label_smoothing: 0.1

optim: adamw
weight_decay: 0.05
learning_rate: 0.001
adam_beta2: 0.98
warmup_steps: 2000
decay_method: linear
end_epoch: 20
valid_steps: 10000
max_batch_size: 1000
max_tokens: 8000
save_every_epochs: 0

beam_size: 5
length_penalty: average
