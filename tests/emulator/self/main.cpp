#include <gtest/gtest.h>

int main(int argc, char** argv) {
  // A death test starts the program anew, and not from a copy whose emulator is running already.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
