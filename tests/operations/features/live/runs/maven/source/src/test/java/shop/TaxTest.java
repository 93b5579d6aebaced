package shop;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;

class TaxTest {
    static int runs;

    @Test void rounds() {}
    @Test void adds() { Assertions.assertEquals(1, 2); }
    @Test @Disabled void refunds() {}
    @Test void sometimes() { Assertions.assertTrue(runs++ > 0); }
    @ParameterizedTest @ValueSource(ints = {1, 2}) void rates(int rate) {}

    @Nested class Abroad {
        @Test void exempts() {}
    }
}
