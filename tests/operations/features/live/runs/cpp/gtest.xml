<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="10" failures="1" disabled="1" errors="0" time="0" timestamp="2026-12-31T16:13:12.464" name="AllTests">
  <testsuite name="Tax" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="Rounds" file="/shop/tests/tax_test.cc" line="3" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Tax" />
    <testcase name="Adds" file="/shop/tests/tax_test.cc" line="4" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Tax">
      <failure message="/shop/tests/tax_test.cc:4&#x0A;Expected equality of these values:&#x0A;  1&#x0A;  2" type=""><![CDATA[/shop/tests/tax_test.cc:4
Expected equality of these values:
  1
  2]]></failure>
    </testcase>
    <testcase name="DISABLED_Refunds" file="/shop/tests/tax_test.cc" line="5" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Tax" />
    <testcase name="Skips" file="/shop/tests/tax_test.cc" line="6" status="run" result="skipped" time="0" timestamp="2026-12-31T16:13:12.464" classname="Tax">
      <skipped message="/shop/tests/tax_test.cc:6&#x0A;"><![CDATA[/shop/tests/tax_test.cc:6
]]></skipped>
    </testcase>
  </testsuite>
  <testsuite name="Cart" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="Adds" file="/shop/tests/tax_test.cc" line="7" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Cart" />
  </testsuite>
  <testsuite name="Sums/0" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="StartAtZero" type_param="int" file="/shop/tests/tax_test.cc" line="16" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Sums/0" />
  </testsuite>
  <testsuite name="Sums/1" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="StartAtZero" type_param="long" file="/shop/tests/tax_test.cc" line="16" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Sums/1" />
  </testsuite>
  <testsuite name="Ledger" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="Balances" file="/shop/tests/tax_test.cc" line="22" status="run" result="skipped" time="0" timestamp="1970-01-01T00:00:00.000" classname="Ledger">
      <skipped message="/shop/tests/tax_test.cc:22&#x0A;"><![CDATA[/shop/tests/tax_test.cc:22
]]></skipped>
    </testcase>
  </testsuite>
  <testsuite name="Usual/Rates" tests="2" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T16:13:12.464">
    <testcase name="ArePositive/0" value_param="1" file="/shop/tests/tax_test.cc" line="10" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Usual/Rates" />
    <testcase name="ArePositive/1" value_param="2" file="/shop/tests/tax_test.cc" line="10" status="run" result="completed" time="0" timestamp="2026-12-31T16:13:12.464" classname="Usual/Rates" />
  </testsuite>
</testsuites>
