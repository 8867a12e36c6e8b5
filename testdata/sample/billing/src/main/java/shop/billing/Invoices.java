package shop.billing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

public final class Invoices {
    private static final Logger LOG = LogManager.getLogger(Invoices.class);

    /** Writes the invoice for an order, given the name that the customer typed at checkout. */
    public static void write(Path file, String customer, long cents) throws IOException {
        if (cents <= 0) {
            LOG.error("Nothing to bill for {}", customer);
            return;
        }
        Files.writeString(file, String.format("%s owes %d.%02d", customer, cents / 100, cents % 100));
    }
}
