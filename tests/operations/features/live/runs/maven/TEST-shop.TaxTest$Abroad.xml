<?xml version="1.0" encoding="UTF-8"?>
<testsuite version="3.0.2" name="shop.TaxTest$Abroad" time="0.006" tests="7" errors="0" skipped="1" failures="2">
  <testcase name="rounds" classname="shop.TaxTest" time="0.002"/>
  <testcase name="sometimes" classname="shop.TaxTest" time="0.006">
    <failure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
]]></failure>
  </testcase>
  <testcase name="adds" classname="shop.TaxTest" time="0.016">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
]]></failure>
  </testcase>
  <testcase name="rates(int)[1]" classname="shop.TaxTest" time="0.016"/>
  <testcase name="rates(int)[2]" classname="shop.TaxTest" time="0.003"/>
  <testcase name="refunds" classname="shop.TaxTest" time="0.0">
    <skipped message="void shop.TaxTest.refunds() is @Disabled"/>
  </testcase>
  <testcase name="exempts" classname="shop.TaxTest$Abroad" time="0.002"/>
</testsuite>