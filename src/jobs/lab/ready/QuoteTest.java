import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuoteTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "1 | 1 | HOME | 400 []",
        "1000 | 100 | HOME | 400 []",
        "1001 | 50 | HOME | 450 []",
        "10000 | 50 | HOME | 850 []",
        "10001 | 50 | HOME | 880 []",
        "30000 | 50 | HOME | 1350 []",
        "1000 | 50 | NEAR | 900 []",
        "30000 | 50 | NEAR | 3750 []",
        "1000 | 50 | FAR | 1600 [customs]",
        "30000 | 50 | FAR | 9200 [customs]",
        "1000 | 101 | HOME | 1300 [bulky]",
        "6000 | 150 | FAR | 4300 [bulky, customs]",
    })
    void carriageGoesByWeightLengthAndZone(int grams, int length, Parcel.Zone zone, String expected) {
        assertEquals(expected, new Parcel(grams, length).quote(zone, "standard", 0, false).toString());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "50 | HOME | express | 0 | false | 600 [express]",
        "50 | FAR | EXPRESS | 0 | false | 2400 [express, customs]",
        "101 | NEAR | express | 0 | false | 3300 [bulky, express]",
        "50 | HOME | standard | 5000 | false | 400 []",
        "50 | HOME | standard | 5001 | false | 520 [insured]",
        "50 | HOME | standard | 15000 | false | 520 [insured]",
        "50 | HOME | standard | 15001 | false | 640 [insured]",
        "50 | HOME | standard | 500000 | false | 6400 [insured]",
        "50 | HOME | standard | 0 | true | 650 [fragile]",
        "50 | HOME | standard | 5001 | true | 890 [insured, fragile]",
        "50 | HOME | express | 5001 | true | 840 [express, insured, fragile]",
        "50 | NEAR | standard | 1 | false | 900 [customs]",
    })
    void extrasAddToThePrice(int length, Parcel.Zone zone, String service, int value, boolean fragile, String expected) {
        assertEquals(expected, new Parcel(1000, length).quote(zone, service, value, fragile).toString());
    }

    @ParameterizedTest
    @CsvSource({
        "0, 50, standard, 0",
        "30001, 50, standard, 0",
        "1000, 0, standard, 0",
        "1000, 151, standard, 0",
        "1000, 50, pigeon, 0",
        "1000, 50, standard, -1",
        "1000, 50, standard, 500001",
        "1000, 101, express, 0",
    })
    void wrongInputIsRefused(int grams, int length, String service, int value) {
        assertThrows(IllegalArgumentException.class,
            () -> new Parcel(grams, length).quote(Parcel.Zone.FAR, service, value, false));
    }
}
