//! The kinds of sensitive data, with the names that schemas give them.

use super::{numbers, phones, texts};

pub struct Class {
    pub holds: &'static str,
    /// Words of a column's name that are enough by themselves.
    pub(super) names: &'static str,
    /// Words that other things are called too.
    pub(super) hints: &'static str,
    /// With one of these words, a column is about the thing and does not hold it.
    pub(super) about: &'static str,
    /// With one of these words, values that look like it are something else.
    pub(super) unless: &'static str,
    /// Whether a value could be one.
    pub fits: fn(&str) -> bool,
    /// What bears out a hint, and for which share of the values.
    pub(super) confirms: (fn(&str) -> bool, f64),
    /// How many values hold one, whatever they are called. Zero when too few do.
    pub(super) count: fn(&[&str]) -> usize,
    /// For a proof in the warehouse. It keeps to what every warehouse's regular expressions share.
    pub pattern: Option<&'static str>,
}

const ABOUT: &str = "is has count total flag type status verified sent opened opt consent domain hash hashed masked \
    model campaign brand carrier provider template format length rate amount fee";

const fn class(holds: &'static str, fits: fn(&str) -> bool, names: &'static str) -> Class {
    Class {
        holds,
        names,
        hints: "",
        about: ABOUT,
        unless: "",
        fits,
        confirms: (fits, 0.8),
        count: |_| 0,
        pattern: None,
    }
}

pub const DATES_OF_BIRTH: &str = "dates of birth";
pub const SECRETS: &str = "secrets";
pub static TAGGED: Class = class("data that is tagged as sensitive", |_| true, "");

pub static CLASSES: [Class; 14] = [
    Class {
        count: texts::count_emails,
        pattern: Some("[A-Za-z0-9._+-]+@[A-Za-z0-9-]+[.][A-Za-z]{2,}"),
        ..class(
            "email addresses",
            |it| it.contains('@'),
            "email e_mail emailaddr* courriel correo epost 邮箱* メール* 이메일*",
        )
    },
    Class {
        hints: "card cc pan ccn karte carte tarjeta cartao",
        confirms: (numbers::is_a_card, 0.8),
        count: numbers::count_cards,
        pattern: Some("^((4[0-9]{3}|5[1-5][0-9]{2}|6011)([ -]?[0-9]{4}){3}|3[47][0-9]{13})$"),
        ..class(
            "card numbers",
            numbers::could_be_of_a_card,
            "card_number card_no card_num cc_number cc_num credit_card creditcard* cardnumber cvv \
            cvc kartennummer* kreditkarte* numero_carte numero_tarjeta",
        )
    },
    Class {
        hints: "account_number account_no acct_no konto rib cuenta conto",
        confirms: (|it| numbers::is_a_code(it, 8), 0.8),
        count: numbers::count_ibans,
        pattern: Some("^[A-Z]{2}[0-9]{2}( ?[A-Z0-9]){4}( ?[0-9]){7}( ?[A-Z0-9]){0,19}$"),
        ..class(
            "bank accounts",
            |it| numbers::is_a_code(it, 6),
            "iban bban bank_account bankaccount* bank_acct kontonummer* bankverbindung \
            rekeningnummer* clabe compte_bancaire cuenta_bancaria conta_bancaria 银行账号* 口座番号*",
        )
    },
    Class {
        hints: "sin nin nir nif nie tin itin tfn pan nhs rut rg cnp oib pps ppsn nric mrn cedula \
            documento licence license dl",
        confirms: (|it| numbers::is_a_code(it, 6), 0.8),
        count: numbers::count_identities,
        pattern: Some("^[0-9]{3}-[0-9]{2}-[0-9]{4}$"),
        ..class(
            "identity numbers",
            // The last four digits are enough to pass for somebody.
            |it| numbers::is_a_code(it, 4),
            "ssn social_security socialsecurity* passport* national_id nationalid tax_id taxid \
            taxpayer_id personal_id citizen_id id_card identity_card identity_number nino \
            national_insurance ni_number nhs_number drivers_license driver_license \
            driving_licence medical_record_number aadhaar aadhar bsn burgerservice* cpf curp dni \
            pesel personnummer fodselsnummer cpr_nummer henkilotunnus codice_fiscale steuer_id \
            steuernummer sozialversicherung* ausweis* reisepass* passeport pasaporte passaporto \
            securite_sociale num_secu tckn kimlik rodne_cislo паспорт* 身份证* マイナンバー* 주민등록*",
        )
    },
    Class {
        hints: "tel tlf tfn ph mob mobile mobil cell handy fax gsm portable movil whatsapp sms \
            contact kontakt caller callee",
        unless: "id code sku zip postal order invoice ref reference account key isbn ean serial \
            tracking version",
        count: phones::count,
        pattern: Some(
            "^([+][1-9][0-9 ()-]{6,18}[0-9]|[(]?[0-9]{3}[)]?[ .-][0-9]{3}[ .-][0-9]{4})$",
        ),
        ..class(
            "phone numbers",
            phones::could_be_one,
            "phone phones phonenum* phoneno cellphone mobilephone homephone workphone telephone* \
            telefon* telefoon* telefone* telnr mobile_number mobile_no msisdn rufnummer* \
            handynummer* mobilnummer* celular cellulare puhelin* телефон* 电话* 手机号* 電話* 전화*",
        )
    },
    Class {
        hints: "ip ips ipv",
        unless: "version ver build release firmware sdk oid revision netmask subnet section agent ua",
        count: texts::count_ip_addresses,
        pattern: Some("^([0-9]{1,3}[.]){3}[0-9]{1,3}$"),
        ..class(
            "IP addresses",
            texts::could_be_an_ip_address,
            "ip_address ip_addr ipaddr* client_ip user_ip remote_ip remote_addr ip_adresse \
            adresse_ip direccion_ip",
        )
    },
    Class {
        hints: "name names nm nom nombre nome naam namn navn nimi isim first last author owner \
            manager assignee contact customer client employee patient person",
        unless: "city town country state county region product brand company store street",
        confirms: (texts::has_a_given_name, 0.15),
        count: texts::count_names,
        ..class(
            "people's names",
            texts::could_be_a_name,
            "first_name last_name full_name given_name family_name middle_name maiden_name \
            legal_name name_first name_last first_nm last_nm sur_nm given_nm full_nm f_name l_name fname lname mname \
            firstname* lastname* fullname middlename givenname familyname surname* forename* \
            person_name contact_name customer_name cust_name employee_name emp_name patient_name \
            student_name cardholder* card_holder account_holder vorname* nachname* familienname* \
            geburtsname* prenom* nom_famille nom_de_famille nom_complet apellido* \
            nombre_completo cognome sobrenome nome_completo voornaam* achternaam* fornamn \
            efternamn fornavn etternavn efternavn etunimi sukunimi imie nazwisko jmeno prijmeni \
            soyad* фамилия отчество 姓名* 氏名* 성명*",
        )
    },
    Class {
        hints: "address addr adr adresse adres direccion domicilio indirizzo endereco morada",
        confirms: (texts::has_a_house_number, 0.5),
        count: texts::count_addresses,
        ..class(
            "home addresses",
            texts::could_be_an_address,
            "street streetaddress home_address billing_address shipping_address mailing_address \
            postal_address delivery_address address_line addressline addr_line strasse* \
            anschrift* straat* ulica logradouro gatuadress адрес 住所* 住址* 주소*",
        )
    },
    Class {
        hints: "birth born bdate bday geb geboren",
        count: texts::count_dates_of_birth,
        ..class(
            DATES_OF_BIRTH,
            texts::could_be_a_date,
            "dob d_o_b birth_date birth_dt birth_day birthdate* birthdt date_of_birth dateofbirth \
            birthday geburtsdatum* geburtstag geb_dat gebdat* naissance nacimiento fecha_nac \
            nascita nascimento geboortedatum* fodelsedatum fodselsdato syntymaaika urodzenia \
            narozeni dogum_tarihi рождения 出生日期* 生日* 生年月日* 생년월일*",
        )
    },
    Class {
        hints: "race races origin faith belief denomination confession condition conditions \
            orientation dx",
        // Whether somebody is ill is as telling as how.
        about: "count total rate hash hashed masked date time",
        confirms: (texts::could_be_of_a_special_category, 0.4),
        count: texts::count_special_categories,
        ..class(
            "origin, faith or health",
            |_| true,
            "ethnic* ethnie etnia etnicidad racial religio* konfession* glaubens* geloof wyznanie \
            caste birthplace birth_place place_of_birth geburtsort sexual_orientation sexuality \
            political_party political_affiliation party_affiliation political_view \
            political_views trade_union union_member union_membership gewerkschaft* disability \
            disabilities behinderung* discapacidad disabilita diagnosis diagnoses diagnose \
            diagnostico diagnosi icd medical_condition medical_history health_condition \
            chronic_condition mental_health illness disease diseases krankheit* maladie \
            enfermedad malattia doenca medication* medikament* medicament* allergy allergies \
            allergie* alergia* blood_type blood_group bloodtype blutgruppe groupe_sanguin hiv \
            diabetes diabetic asthma hypertension epilepsy dementia \
            pregnant pregnancy schwanger* biometric* criminal_record диагноз 宗教* 诊断* 病名*",
        )
    },
    class(
        "pay",
        |it| it.contains(|c: char| c.is_ascii_digit()),
        "salary salaries wage wages base_pay gross_pay net_pay hourly_pay annual_income \
            monthly_income household_income gehalt* lohn salaire salario sueldo stipendio \
            salaris wynagrodzenie зарплата 工资* 給与*",
    ),
    class(
        "user names",
        |it| it.contains(char::is_alphabetic),
        "username user_name screen_name benutzername nom_utilisateur nombre_usuario",
    ),
    class(
        "people's whereabouts",
        |it| it.contains('.') && it.contains(|c: char| c.is_ascii_digit()),
        "home_lat* home_lon* home_lng user_lat user_latitude user_lon user_lng user_longitude \
            customer_lat customer_latitude customer_lon customer_lng customer_longitude gps",
    ),
    Class {
        // A password's hash is what an attacker needs.
        about: "is has count total flag type status length changed reset",
        ..class(
            SECRETS,
            |it| it.len() > 5,
            "password passwd pwd passwort kennwort mot_de_passe contrasena senha wachtwoord \
            api_key apikey access_token refresh_token secret_key private_key client_secret",
        )
    },
];
