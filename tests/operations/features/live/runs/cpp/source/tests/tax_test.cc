#include <gtest/gtest.h>

TEST(Tax, Rounds) { EXPECT_EQ(1, 1); }
TEST(Tax, Adds) { EXPECT_EQ(1, 2); }
TEST(Tax, DISABLED_Refunds) {}
TEST(Tax, Skips) { GTEST_SKIP(); }
TEST(Cart, Adds) {}

class Rates : public testing::TestWithParam<int> {};
TEST_P(Rates, ArePositive) { EXPECT_GT(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Usual, Rates, testing::Values(1, 2));

template <typename T> class Sums : public testing::Test {};
using Numbers = testing::Types<int, long>;
TYPED_TEST_SUITE(Sums, Numbers);
TYPED_TEST(Sums, StartAtZero) {}

class Ledger : public testing::Test {
 protected:
  static void SetUpTestSuite() { FAIL() << "no database"; }
};
TEST_F(Ledger, Balances) {}
