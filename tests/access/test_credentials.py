import pytest

from doorward.access.credentials import Credential, random_pin
from doorward.errors import InputError


@pytest.mark.parametrize("typed", ["047190", " 047 190\r\n", "０４７１９０"])
def test_a_pin_is_its_digits_however_they_were_typed(typed):
    assert Credential.pin(typed).digits == "047190"


@pytest.mark.parametrize(
    "typed", ["", "47190", "471902836", "47190a", "٤٧١٩٠٢", "111111", "123456", "7890123", "654321", "121212"]
)
def test_a_short_long_or_obvious_pin_is_refused_without_being_quoted(typed):
    with pytest.raises(InputError) as refusal:
        Credential.pin(typed)
    assert not typed or typed not in str(refusal.value)


def test_a_drawn_pin_is_one_that_could_be_chosen_and_its_repr_hides_it():
    pin = random_pin()
    assert Credential.pin(pin.digits) == pin and pin.digits not in repr(pin)


@pytest.mark.parametrize("typed", ["123,45678", "123, 45678", "123:45678", "0008106606"])
def test_a_card_is_read_as_it_is_printed(typed):
    assert Credential.card(typed).digits == str(123 * 65536 + 45678)


@pytest.mark.parametrize("typed", ["", "0", "1,65536", "65536,1", "4294967296", "0xff", "1,2,3", "9" * 5000])
def test_a_number_that_no_card_sends_is_refused(typed):
    with pytest.raises(InputError, match="26-bit or 34-bit"):
        Credential.card(typed)
