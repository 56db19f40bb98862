# The student that onmt-distill trains from fewer than a million sentences.
# It was made for 8,000 subwords that both languages share.

encoder_type: transformer
decoder_type: ssru
enc_layers: 4
dec_layers: 2
rnn_size: 192
word_vec_size: 192
heads: 4
transformer_ff: 384
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0
sampled_gradient: true

optim: muon
weight_decay: 0.05
learning_rate: 0.004
adam_beta2: 0.98
warmup_steps: 200
decay_method: linear
end_epoch: 4
max_batch_size: 512
max_tokens: 3000
save_every: 500
save_every_epochs: 0

beam_size: 1
length_penalty: average
