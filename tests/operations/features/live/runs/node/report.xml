<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/shop/broken.test.mjs" time="1.887196" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.361421" disabled="0" errors="0" tests="3" failures="1" skipped="1">
		<testcase name="adds up" time="0.107923" classname="test"/>
		<testcase name="rounds" time="0.000241" classname="test">
			<skipped type="todo" message="true"/>
		</testcase>
		<testcase name="hangs" time="0.148899" classname="test" failure="test timed out after 20ms">
			<failure type="testTimeoutFailure" message="test timed out after 20ms">
[Error [ERR_TEST_FAILURE]: test timed out after 20ms] { code: 'ERR_TEST_FAILURE', failureType: 'testTimeoutFailure', cause: 'test timed out after 20ms' }
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="ledger" time="0.018225" disabled="0" errors="0" tests="1" failures="1" skipped="0">
		<testcase name="balances" time="0.000000" classname="test" failure="test did not finish before its parent and was cancelled">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<!-- tests 5 -->
	<!-- suites 2 -->
	<!-- pass 1 -->
	<!-- fail 1 -->
	<!-- cancelled 2 -->
	<!-- skipped 0 -->
	<!-- todo 1 -->
	<!-- duration_ms 4959.684718 -->
</testsuites>
