<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="10"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-31T16:13:12"
	>
	<testcase name="Tax.Rounds" classname="Tax.Rounds" time="0.0236478" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Tax.Rounds
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Tax
[ RUN      ] Tax.Rounds
[       OK ] Tax.Rounds (0 ms)
[----------] 1 test from Tax (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Tax.Adds" classname="Tax.Adds" time="0.023438" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Tax.Adds
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Tax
[ RUN      ] Tax.Adds
/shop/tests/tax_test.cc:4: Failure
Expected equality of these values:
  1
  2
[  FAILED  ] Tax.Adds (0 ms)
[----------] 1 test from Tax (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (16 ms total)
[  PASSED  ] 0 tests.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Tax.Adds

 1 FAILED TEST
</system-out>
	</testcase>
	<testcase name="Tax.Refunds" classname="Tax.Refunds" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="Tax.Skips" classname="Tax.Skips" time="0.0372234" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Tax.Skips
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Tax
[ RUN      ] Tax.Skips
/shop/tests/tax_test.cc:6: Skipped

[  SKIPPED ] Tax.Skips (0 ms)
[----------] 1 test from Tax (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (23 ms total)
[  PASSED  ] 0 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Tax.Skips
</system-out>
	</testcase>
	<testcase name="Cart.Adds" classname="Cart.Adds" time="0.0284779" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Cart.Adds
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Cart
[ RUN      ] Cart.Adds
[       OK ] Cart.Adds (0 ms)
[----------] 1 test from Cart (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (12 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Sums.StartAtZero&lt;int&gt;" classname="Sums.StartAtZero&lt;int&gt;" time="0.0302589" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Sums/0.StartAtZero
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Sums/0, where TypeParam = int
[ RUN      ] Sums/0.StartAtZero
[       OK ] Sums/0.StartAtZero (0 ms)
[----------] 1 test from Sums/0 (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Sums.StartAtZero&lt;long&gt;" classname="Sums.StartAtZero&lt;long&gt;" time="0.0300011" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Sums/1.StartAtZero
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Sums/1, where TypeParam = long
[ RUN      ] Sums/1.StartAtZero
[       OK ] Sums/1.StartAtZero (0 ms)
[----------] 1 test from Sums/1 (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (9 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Ledger.Balances" classname="Ledger.Balances" time="0.0226303" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Ledger.Balances
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Ledger
/shop/tests/tax_test.cc:20: Failure
Failed
no database
[ RUN      ] Ledger.Balances
/shop/tests/tax_test.cc:22: Skipped

[  SKIPPED ] Ledger.Balances (0 ms)
[----------] 1 test from Ledger (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (10 ms total)
[  PASSED  ] 0 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Ledger.Balances
[  FAILED  ] 0 tests, listed below:

 0 FAILED TESTS
[  FAILED  ] Ledger: SetUpTestSuite or TearDownTestSuite

 1 FAILED TEST SUITE
</system-out>
	</testcase>
	<testcase name="Usual/Rates.ArePositive/1" classname="Usual/Rates.ArePositive/1" time="0.0376572" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Usual/Rates.ArePositive/0
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Usual/Rates
[ RUN      ] Usual/Rates.ArePositive/0
[       OK ] Usual/Rates.ArePositive/0 (0 ms)
[----------] 1 test from Usual/Rates (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (9 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Usual/Rates.ArePositive/2" classname="Usual/Rates.ArePositive/2" time="0.063352" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Usual/Rates.ArePositive/1
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Usual/Rates
[ RUN      ] Usual/Rates.ArePositive/1
[       OK ] Usual/Rates.ArePositive/1 (0 ms)
[----------] 1 test from Usual/Rates (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (31 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
</testsuite>
