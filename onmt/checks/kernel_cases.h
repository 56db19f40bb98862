// Each calls one kernel, and its backward if it has one, in all the ways that its arguments allow.
#pragma once

#include "onmt/checks/kernel_checks.h"

namespace onmt::checks::cases {

void gemm(Workbench& bench, Size size);
void weight_gradient(Workbench& bench, Size size);
void move_rows(Workbench& bench, Size size);
void sum_groups(Workbench& bench, Size size);
void sum_rows(Workbench& bench, Size size);
void sum_squares(Workbench& bench, Size size);
void blend(Workbench& bench, Size size);
void dropout(Workbench& bench, Size size);
void activate(Workbench& bench, Size size);
void dot_attention(Workbench& bench, Size size);
void additive_attention(Workbench& bench, Size size);
void softmax_loss(Workbench& bench, Size size);
void sampled_loss(Workbench& bench, Size size);
void top_k(Workbench& bench, Size size);
void update(Workbench& bench, Size size);
void adapt_loss_scale(Workbench& bench, Size size);

// In sequence_cases.cpp.
void rnn_cell(Workbench& bench, Size size);
void layer_norm(Workbench& bench, Size size);
void rotate(Workbench& bench, Size size);
void head_attention(Workbench& bench, Size size);
void crf_loss(Workbench& bench, Size size);

}  // namespace onmt::checks::cases
