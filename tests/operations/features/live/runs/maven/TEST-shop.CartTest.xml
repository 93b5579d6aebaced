<?xml version="1.0" encoding="UTF-8"?>
<testsuite version="3.0.2" name="shop.CartTest" time="0.012" tests="1" errors="0" skipped="0" failures="0">
  <testcase name="isFree" classname="shop.CartTest" time="0.08"/>
  <testcase name="totals" classname="shop.CartTest" time="0.008"/>
  <testcase name="sometimes" classname="shop.CartTest" time="0.01">
    <flakyFailure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
]]></stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>