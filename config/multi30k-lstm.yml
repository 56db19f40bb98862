# For some tens of thousands of short sentence pairs, such as Multi30k.
# It was made for 8,000 subwords that both languages share.

encoder_type: brnn
brnn_merge: concat
layers: 1
rnn_size: 256
word_vec_size: 256
share_decoder_embeddings: true

dropout: 0.3
dropout_input: true
label_smoothing: 0.1
sampled_gradient: true

optim: adam
learning_rate: 0.004
adam_beta2: 0.98
warmup_steps: 200
decay_method: linear
end_epoch: 10
max_batch_size: 64
max_tokens: 0

beam_size: 5
length_penalty: average
