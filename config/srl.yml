# Semantic roles of given predicates, from some tens of thousands of them.
# Prepare the data with: -format srl -columns word pos predicate -feature_columns pos

model_type: seqtagger
encoder_type: dbrnn
brnn_merge: concat
layers: 3
residual: true
rnn_size: 192
word_vec_size: 64
feat_merge: sum
feat_vec_size: 48
param_init: 0

dropout: 0.15
dropout_input: true
dropout_words: 0.1

optim: nadam
lazy_embeddings: true
learning_rate: 0.005
adam_beta2: 0.98
warmup_steps: 200
decay_method: linear
end_epoch: 6
max_batch_size: 64
max_tokens: 1000
validation_metric: f1
save_every_epochs: 0
