#include "onmt/doctor/doctor.h"

#include "apps/program.h"

int main(int argc, char** argv) {
  return onmt::run_program<onmt::DoctorOptions>(
      {.name = "onmt-doctor",
       .summary = "Describes this machine, and checks every kernel on its CPU and GPUs.",
       .example = "onmt-doctor -gpuid 1",
       .main_options = "gpuid quick json"},
      argc, argv, [](const auto& options, const auto&) { onmt::run_doctor(options); });
}
