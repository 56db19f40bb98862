# A small model that learns the sample corpus in about a minute. It suits any small corpus as a
# first try.

encoder_type: brnn
brnn_merge: concat
layers: 1
rnn_size: 192
word_vec_size: 96

dropout: 0.1
label_smoothing: 0.05

optim: adam
learning_rate: 0.008
adam_beta2: 0.98
warmup_steps: 100
decay_method: linear
end_epoch: 8
max_batch_size: 32
save_every_epochs: 0

length_penalty: average
