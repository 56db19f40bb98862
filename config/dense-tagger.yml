# A class for every frame of a few very long sequences of short vectors, such as sensor readings.
# Prepare the data with: -data_type feattext

model_type: seqtagger
layers: 7
rnn_size: 24
# So deep and narrow a stack barely learns unless each layer adds its input to its output.
residual: true
dropout: 0
param_init: 0

optim: rmsprop
learning_rate: 0.001
decay_method: none
end_epoch: 100
max_batch_size: 24
max_tokens: 0
validation_metric: accuracy
save_every_epochs: 0
