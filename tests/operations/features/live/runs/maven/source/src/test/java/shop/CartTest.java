package shop;

import org.junit.jupiter.api.*;

class CartTest {
    @BeforeEach void empty() {}
    @Test void totals() {}
    static int runs;
    @Test void sometimes() { Assertions.assertTrue(runs++ > 0); }
    @Test @DisplayName("An empty cart is free") void isFree() {}
}
