import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Collections;

/** TrustStore PEM STORE: writes a store of the JDK's own authorities and those in the PEM file. */
public final class TrustStore {
    public static void main(String[] arguments) throws Exception {
        var own = KeyStore.getInstance(
                new File(System.getProperty("java.home"), "lib/security/cacerts"), (char[]) null);
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (String alias : Collections.list(own.aliases())) {
            store.setCertificateEntry(alias, own.getCertificate(alias));
        }
        var pem = new FileInputStream(arguments[0]);
        for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
            store.setCertificateEntry("system-" + store.size(), certificate);
        }
        try (var out = new FileOutputStream(arguments[1])) {
            store.store(out, "public".toCharArray());
        }
    }
}
