<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/shop/tests" tests="6" assertions="5" errors="0" warnings="0" failures="2" skipped="1" time="0.063117">
    <testsuite name="Shop\Tests\TaxTest" file="/shop/tests/TaxTest.php" tests="6" assertions="5" errors="0" warnings="0" failures="2" skipped="1" time="0.063117">
      <testcase name="testRounds" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="6" assertions="1" time="0.045388"/>
      <testcase name="testAdds" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="7" assertions="1" time="0.000446">
        <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\TaxTest::testAdds
Failed asserting that 2 is identical to 1.

/shop/tests/TaxTest.php:7</failure>
      </testcase>
      <testcase name="testRefunds" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="8" assertions="0" time="0.000167">
        <skipped/>
      </testcase>
      <testcase name="it_exempts" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="11" assertions="1" time="0.000079"/>
      <testsuite name="Shop\Tests\TaxTest::testRates" tests="2" assertions="2" errors="0" warnings="0" failures="1" skipped="0" time="0.017038">
        <testcase name="testRates with data set #0" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="14" assertions="1" time="0.016933"/>
        <testcase name="testRates with data set &quot;no rate&quot;" class="Shop\Tests\TaxTest" classname="Shop.Tests.TaxTest" file="/shop/tests/TaxTest.php" line="14" assertions="1" time="0.000105">
          <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\TaxTest::testRates with data set "no rate" (0)
Failed asserting that 0 is greater than 0.

/shop/tests/TaxTest.php:14</failure>
        </testcase>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
