# The student that onmt-distill trains from a million sentences or more. It has the shape of Firefox
# Translations' tiny11, and was made for 32,000 subwords that both languages share.

encoder_type: transformer
decoder_type: ssru
enc_layers: 6
dec_layers: 2
rnn_size: 256
word_vec_size: 256
heads: 8
transformer_ff: 1536
norm_position: post
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0
sampled_gradient: true

optim: muon
weight_decay: 0.01
learning_rate: 0.002
adam_beta2: 0.98
warmup_steps: 1000
decay_method: linear
end_epoch: 4
max_batch_size: 1000
max_tokens: 8000
valid_steps: 5000
save_every_epochs: 0

beam_size: 1
length_penalty: average
