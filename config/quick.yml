# A good first model in minutes, for some tens of thousands of sentence pairs.
# It was made for 4,000 subwords that both languages share.

encoder_type: brnn
brnn_merge: concat
layers: 1
rnn_size: 256
word_vec_size: 256
global_attention: dot  # At so high a rate, general's extra weight can stall attention.
share_embeddings: true
share_decoder_embeddings: true

dropout: 0.15
dropout_input: true
label_smoothing: 0.1
sampled_gradient: 0.016
augment: [typos, punctuation]

optim: adamw
weight_decay: 0.05
learning_rate: 0.007
adam_beta2: 0.98
warmup_steps: 200
decay_method: linear
end_epoch: 6
max_batch_size: 64
max_tokens: 0
save_every_epochs: 0

beam_size: 5
length_penalty: average
