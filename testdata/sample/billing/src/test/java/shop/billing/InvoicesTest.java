package shop.billing;

import static org.junit.Assert.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public class InvoicesTest {
    @Rule public TemporaryFolder folder = new TemporaryFolder();

    @Test
    public void writesTheAmount() throws Exception {
        Path file = folder.newFile().toPath();
        Invoices.write(file, "Customer 17", 1205);
        assertEquals("Customer 17 owes 12.05", Files.readString(file));
    }
}
