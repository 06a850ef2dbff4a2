/** Rules of the Gregorian calendar, with four marked faults. */
public class Calendar {
    static boolean isLeap(int year) {
        if (year % 400 == 0) return true; /*FAULT01 */
        if (year % 100 == 0) return false; /*FAULT02 if (year % 100 == 0) return true; */
        return year % 4 == 0; /*FAULT03 return year % 2 == 0; */
    }

    static int daysInYear(int year) {
        return isLeap(year) ? 366 : 365; /*FAULT04 return isLeap(year) ? 365 : 366; */
    }
}
