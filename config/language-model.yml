# A small LSTM language model, for some hundreds of thousands of words.
# Prepare the data with: -data_type monotext -seq_length 1000

model_type: lm
layers: 1
rnn_size: 128
word_vec_size: 128
share_decoder_embeddings: true

dropout: 0.3
dropout_input: true

optim: adam
learning_rate: 0.01
adam_beta2: 0.98
decay_method: linear
end_epoch: 3
max_batch_size: 64
max_tokens: 1000
save_every_epochs: 0
