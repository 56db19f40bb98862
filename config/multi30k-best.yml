# The best model of some tens of thousands of short sentence pairs, such as Multi30k.
# It is multi30k-transformer.yml with Muon and more regularisation, and takes four times as long.
# It was made for 8,000 subwords that both languages share.

encoder_type: transformer
decoder_type: transformer
enc_layers: 4
dec_layers: 2
rnn_size: 192
word_vec_size: 192
heads: 4
transformer_ff: 384
position_encoding: rotary
share_embeddings: true
share_decoder_embeddings: true
param_init: 0

dropout: 0.2
dropout_input: true
attention_dropout: 0.1
label_smoothing: 0.1
consistency: 1.5
token_cutoff: 0.05
sampled_gradient: true

optim: muon
weight_decay: 0.1
learning_rate: 0.003
adam_beta2: 0.98
warmup_steps: 300
decay_method: linear
bidirectional_epochs: 8
end_epoch: 36
max_batch_size: 128
max_tokens: 1500
save_every_epochs: 0

beam_size: 5
length_penalty: average
