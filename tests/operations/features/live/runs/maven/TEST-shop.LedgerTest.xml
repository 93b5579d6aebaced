<?xml version="1.0" encoding="UTF-8"?>
<testsuite version="3.0.2" name="shop.LedgerTest" time="0.018" tests="1" errors="1" skipped="0" failures="0">
  <testcase name="" classname="shop.LedgerTest" time="0.003">
    <error message="no database" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no database
]]></error>
    <rerunError message="no database" type="java.lang.IllegalStateException">
      <stackTrace><![CDATA[java.lang.IllegalStateException: no database
]]></stackTrace>
    </rerunError>
  </testcase>
</testsuite>