# A Transformer that a CPU trains in hours, for some hundreds of thousands of sentence pairs.

encoder_type: transformer
decoder_type: transformer
enc_layers: 3
dec_layers: 2
rnn_size: 192
word_vec_size: 192
heads: 4
transformer_ff: 512
position_encoding: rotary
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0.1
label_smoothing: 0.1
sampled_gradient: 0.016
augment: [typos, punctuation]

optim: adamw
weight_decay: 0.05
learning_rate: 0.003
adam_beta2: 0.98
warmup_steps: 400
decay_method: linear
end_epoch: 10
valid_steps: 10000
max_batch_size: 256
max_tokens: 2000
save_every_epochs: 0

beam_size: 5
length_penalty: average
