package shop;

import org.junit.jupiter.api.*;

class LedgerTest {
    @BeforeAll static void connect() { throw new IllegalStateException("no database"); }
    @Test void balances() {}
}
