import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class CalendarTest {
    @Test
    void onlyEveryFourthCenturyLeaps() {
        assertTrue(Calendar.isLeap(2000));
        assertFalse(Calendar.isLeap(1900));
    }

    @Test
    void aLeapYearHasAnExtraDay() {
        assertEquals(366, Calendar.daysInYear(2024));
    }

    @Test
    void anOrdinaryYearHasNone() {
        assertEquals(365, Calendar.daysInYear(2023));
    }
}
