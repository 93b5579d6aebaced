<?php
namespace Shop\Tests;

class TaxTest extends \PHPUnit\Framework\TestCase
{
    public function testRounds(): void { $this->assertSame(1, 1); }
    public function testAdds(): void { $this->assertSame(1, 2); }
    public function testRefunds(): void { $this->markTestIncomplete(); }

    /** @test */
    public function it_exempts(): void { $this->assertTrue(true); }

    /** @dataProvider rates */
    public function testRates(int $rate): void { $this->assertGreaterThan(0, $rate); }

    public static function rates(): array { return [[1], 'no rate' => [0]]; }
}
