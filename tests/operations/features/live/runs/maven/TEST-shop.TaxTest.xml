<?xml version="1.0" encoding="UTF-8"?>
<testsuite version="3.0.2" name="shop.TaxTest" time="0.035" tests="2" errors="0" skipped="0" failures="1">
  <testcase name="sometimes" classname="shop.TaxTest" time="0.009"/>
  <testcase name="adds" classname="shop.TaxTest" time="0.012">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
]]></failure>
  </testcase>
</testsuite>